from django.urls import path

from annotation.quality import views
from annotation.quality.machines import views as machines

urlpatterns = [
    path("quality/", views.quality, name="quality"),
    path("quality/<slug:key>.csv", views.download, name="quality-table"),
    path("comparison/", machines.machines, name="machines"),
    path("comparison/<int:machine_id>/hide/", machines.hide, name="machines-hide"),
    path("comparison/<int:machine_id>/remove/", machines.remove, name="machines-remove"),
]
