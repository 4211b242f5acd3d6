from django.urls import path

from annotation.views import sample

urlpatterns = [
    path("sample/", sample.load, name="sample"),
    path("p/<slug:slug>/tour/", sample.tour, name="sample-tour"),
]
