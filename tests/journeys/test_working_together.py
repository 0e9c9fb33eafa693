import pytest
from playwright.sync_api import expect

from tests.support.browser import choose_password, follow, press
from tests.support.mailbox import text_of
from tests.support.waiting import eventually

pytestmark = pytest.mark.browser


def test_two_people_share_rate_annotate_and_discuss(browser_page, install, mailbox):
    install.mail_through(mailbox)
    install.serve("--demo")
    lead, student = browser_page(), browser_page()
    for page, name in (lead, "Group Lead"), (student, "Keen Student"):
        email = f"{name.split()[1].lower()}@example.org"
        choose_password(page, install.run("user", "add", email, "--name", name).strip())

    follow(lead, "New community or project")
    lead.get_by_label("Name").fill("Reef group")
    press(lead, "Start it")
    lead.get_by_label("E-mail addresses").fill("student@example")
    press(lead, "Invite")
    expect(lead.locator("#toast")).to_contain_text("student@example cannot be invited")
    expect(lead.get_by_label("E-mail addresses")).to_have_value("student@example")
    lead.get_by_label("E-mail addresses").fill("student@example.org")
    press(lead, "Invite")
    student.goto(eventually(lambda: mailbox.link_for("student@example.org")))
    press(student, "Accept")
    shared = student.url

    lead.get_by_role("searchbox").fill("coral bleaching")
    lead.keyboard.press("Enter")
    for number in 0, 1:
        lead.get_by_role("button", name="File “").nth(number).click()
        expect(lead.get_by_role("button", name="Remove from Reef group")).to_have_count(number + 1)
    lead.goto(shared)
    press(lead, "Rate 5")
    expect(lead.get_by_text("median 5 of 1 rating")).to_be_visible()

    student.reload()
    expect(student.locator("#items").get_by_role("img", name="created")).to_have_count(2)
    press(student, "Rate 2")
    expect(student.get_by_text("median 3.5 of 2 ratings")).to_be_visible()
    expect(student.get_by_role("button", name="Rate 2").first).to_be_focused()
    press(student, "Catch up")
    expect(student.get_by_role("img", name="created")).to_have_count(0)
    student.locator("#items .title a").first.click()
    student.get_by_label("Write an annotation").fill("The **method** is weak.")
    press(student, "Annotate")

    student.goto(shared)
    follow(student, "Forum")
    student.get_by_label("Title").fill("Worth a seminar?")
    student.get_by_label("Your note").press_sequentially("What do you think, @gro")
    student.get_by_role("option", name="Group Lead").click()
    press(student, "Post")
    lead.goto(eventually(lambda: mailbox.link_for("lead@example.org")))
    expect(lead.get_by_text("@Group Lead")).to_be_visible()
    lead.get_by_label("Add to this thread").fill("Yes, on Friday.")
    press(lead, "Post")
    student.goto(shared)
    follow(student, "Forum 1 new")
    follow(student, "Worth a seminar?")
    expect(student.get_by_text("Yes, on Friday.")).to_be_visible()

    # One item goes into a subfolder by dragging, the other by keyboard.
    lead.goto(f"{shared}new/")
    lead.get_by_label("Name").fill("Seminar")
    press(lead, "Make the folder")
    lead.goto(shared)
    lead.locator("#items li:has(.title)").first.drag_to(
        lead.get_by_role("navigation", name="Library").get_by_role("link", name="Seminar"),
        source_position={"x": 8, "y": 60},
    )
    expect(lead.get_by_text("” to “Seminar”.")).to_be_visible()
    lead.get_by_role("checkbox", name="Select “").press("Space")
    lead.get_by_label("Destination").select_option(label="Reef group / Seminar")
    lead.get_by_role("button", name="Move", exact=True).press("Enter")
    expect(lead.locator("#items .subfolder")).to_contain_text("2 items")
    follow(lead, "Seminar")
    follow(lead, "1 annotation")
    expect(lead.locator(".prose strong")).to_have_text("method")

    install.python(
        "from activity import subscriptions, tasks; from accounts.models import User\n"
        "subscriptions.change(user := User.objects.get(email='student@example.org'))\n"
        "tasks.post_report.enqueue(user.pk)"
    )
    [report] = eventually(lambda: [m for m in mailbox.messages if m["List-Unsubscribe"]])
    assert "Group Lead wrote in “Worth a seminar?”" in text_of(report)
