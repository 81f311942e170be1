import pytest

from tests.support.browser import DESKTOP, PHONE, chromium, strict_page


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    with strict_page(browser) as page:
        yield page


@pytest.fixture(params=["desktop", "phone"])
def screen(browser, request):
    """A page at each width. The phone has the light theme."""
    with strict_page(browser, PHONE if request.param == "phone" else DESKTOP) as page:
        if request.param == "phone":
            page.add_init_script("localStorage.setItem('umpire-theme', 'light')")
        yield page
