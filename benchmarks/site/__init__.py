"""The whole site's speed: beside Label Studio (`compare`), and at a million rows (`million`)."""
