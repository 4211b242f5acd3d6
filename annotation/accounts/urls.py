from django.contrib.auth.views import LogoutView
from django.urls import path

from annotation.accounts.views import sign_in, sign_on, site_accounts, tokens

urlpatterns = [
    path("sign-in/", sign_in.sign_in, name="sign-in"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("sign-on/", sign_on.start, name="sign-on"),
    path("sign-on/callback/", sign_on.callback, name="sign-on-callback"),
    path("connection/", sign_on.connection, name="connection"),
    path("connection/remove/", sign_on.disconnect, name="disconnect"),
    path("reset/<token>/", sign_in.reset_password, name="reset-password"),
    path("password/", sign_in.change_password, name="password"),
    path("accounts/", site_accounts.site_accounts, name="accounts"),
    path("accounts/<int:user_id>/", site_accounts.change_account, name="account"),
    path("accounts/<int:user_id>/reset/", site_accounts.reset_account, name="account-reset"),
    path("tokens/", tokens.tokens, name="tokens"),
    path("tokens/<int:token_id>/revoke/", tokens.revoke, name="token-revoke"),
]
