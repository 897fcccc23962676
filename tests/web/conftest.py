import pytest

from .serving import serving


@pytest.fixture(scope="module")
def site(stack):
    """The web server of the module's own `stack`."""
    with serving(stack.settings) as site:
        yield site
