import pytest
from playwright.sync_api import expect

from tests.support.browser import choose_password, follow, press
from tests.support.people import PASSWORD
from tests.support.waiting import eventually

pytestmark = pytest.mark.browser


def test_invitation_links_role_changes_and_mention_completion(browser_page, install, mailbox):
    install.mail_through(mailbox)
    install.serve()
    manager = browser_page()
    choose_password(manager, install.first_admin_link(), "Group Lead", "lead@example.org")
    follow(manager, "New community or project")
    manager.get_by_label("Name").fill("Reef group")
    press(manager, "Start it")
    pasted = "Berg, Lena <berg@example.org>; Öz, Lena <oz@example.org>"
    manager.get_by_label("E-mail addresses").fill(pasted)
    press(manager, "Invite")
    expect(manager.get_by_text("2 invitations sent")).to_be_visible()

    for name, address in ("Lena Berg", "berg@example.org"), ("Lena Öz", "oz@example.org"):
        invitee = browser_page()
        invitee.goto(eventually(lambda address=address: mailbox.link_for(address)))
        invitee.get_by_label("Full name").fill(name)
        invitee.get_by_label("Password").fill(PASSWORD)
        press(invitee, "Register and join")
        expect(invitee.get_by_role("heading", name="Reef group", level=1)).to_be_visible()

    manager.reload()
    role_select = manager.get_by_label("Role of Lena Berg")
    role_select.press("ArrowUp")
    expect(role_select).to_have_value("manager")
    manager.reload()
    expect(manager.locator("option[value=manager][selected]")).to_have_count(1)
    role_select.select_option("manager")
    press(manager, "Change role: Lena Berg")
    expect(manager.get_by_role("heading", name="Make Lena Berg a manager")).to_be_visible()
    press(manager, "Change role")
    expect(manager.get_by_text("Lena Berg is now a manager.")).to_be_visible()

    follow(manager, "Forum")
    manager.get_by_label("Title").fill("Seminar")
    field, options = manager.get_by_label("Your note"), manager.get_by_role("option")
    field.press_sequentially("@Lena")
    expect(options).to_have_text(["Lena Berg", "Lena Öz"])
    field.press("ArrowDown")
    field.press("Enter")
    field.press_sequentially("and @ber")
    options.click()
    field.press_sequentially("or @oz")
    expect(options).to_have_text(["Lena Öz"])
    field.press("Escape")
    expect(options).to_have_count(0)
    expect(field).to_have_value("@Lena Öz and @Lena Berg or @oz")
    field.fill("@Lena Öz and @Lena?")
    press(manager, "Post")
    expect(manager.get_by_text("“@Lena” matches 2 people")).to_be_in_viewport()
    invitee.goto(install.url)
    expect(invitee.get_by_text("Group Lead mentioned you in Seminar")).to_be_visible()
