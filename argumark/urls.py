from django.urls import include, path

urlpatterns = [
    path("", include("annotation.urls.accounts")),
    path("", include("annotation.urls.projects")),
    path("", include("annotation.urls.tokens")),
    path("api/v1/", include("argumark.api_urls")),
    # end of routes
]
