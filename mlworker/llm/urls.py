from django.urls import include, path

from mlworker.llm.views import asking, endpoint, examples

pages = [
    path("", asking.page, name="llm"),
    path("agree/", asking.agree, name="llm-agree"),
    path("withdraw/", asking.withdraw, name="llm-withdraw"),
    path("start/", asking.start, name="llm-start"),
    path("examples/", examples.page, name="llm-examples"),
    path("examples/write/", examples.start, name="llm-write"),
    path("examples/remove/", examples.remove, name="llm-remove-examples"),
]

urlpatterns = [
    path("llm/", endpoint.endpoint_page, name="site-llm"),
    path("llm/try/", endpoint.try_it, name="site-llm-try"),
    path("llm/remove/", endpoint.remove, name="site-llm-remove"),
    path("p/<slug:slug>/machine/llm/", include(pages)),
]
