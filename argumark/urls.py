from django.urls import include, path

urlpatterns = [
    path("", include("annotation.urls.accounts")),
    path("", include("annotation.urls.projects")),
    # end of routes
]
