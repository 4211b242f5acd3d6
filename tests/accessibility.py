from axe_playwright_python.sync_playwright import Axe


def violations(page):
    """What axe finds on the page, in a form that reads well in a failed assertion."""
    found = Axe().run(page).response["violations"]
    return [(each["id"], [node["html"] for node in each["nodes"]]) for each in found]
