from django.urls import include, path

urlpatterns = [
    path("", include("annotation.urls.accounts")),
    path("", include("annotation.urls.projects")),
    path("", include("annotation.urls.tokens")),
    path("api/v1/", include("argumark.api_urls")),
    path("", include("annotation.urls.health")),
    # end of routes
]

handler500 = "annotation.views.health.server_error"
