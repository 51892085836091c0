import pytest
from browser import CHROMIUM, chromium
from console_page import AXE, Person
from probe import until


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM or not AXE.exists():
        pytest.skip("needs chromium, and axe-core from `npm ci`")
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def people(browser, robot):
    """Whoever has opened the page. An error in a browser's console fails the test.

    They leave before the robot stops, or their browsers would log that it is gone.
    """
    arrived = []
    yield arrived
    for person in arrived:
        person.leave()


@pytest.fixture
def no_console_errors(people):
    yield
    errors = [error for person in people for error in person.errors]
    for person in people:
        person.errors.clear()
    assert errors == []


@pytest.fixture(scope="module")
def visit(browser, robot, people):
    def arrive(device, with_secret=True):
        link = until(robot.graph.link, "the console")
        secret = f"#{robot.graph.secret()}" if with_secret else ""
        people.append(Person(browser, link + secret, device))
        return people[-1]

    return arrive
