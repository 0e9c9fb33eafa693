"""A real SMTP server on loopback."""

import email
import email.policy
import re

from aiosmtpd.controller import Controller

from tests.support.waiting import free_port


class Mailbox:
    def __init__(self):
        self.messages, self.port, self.refusal, self._server = [], free_port(), None, None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()

    def start(self):
        self._server = Controller(self, "127.0.0.1", self.port, server_hostname="localhost")
        self._server.start()

    def stop(self):
        if self._server:
            self._server.stop()
        self._server = None

    async def handle_DATA(self, server, session, envelope):
        if self.refusal:
            return self.refusal
        self.messages.append(
            email.message_from_bytes(envelope.content, policy=email.policy.default)
        )
        return "250 OK"

    def to(self, address):
        return [message for message in self.messages if message["To"] == address]

    def link_for(self, address):
        """The first link in the latest message to an address."""
        texts = [text_of(message) for message in self.to(address)]
        return re.search(r"https?://\S+", texts[-1])[0] if texts else None


def text_of(message, kind="plain"):
    return message.get_body([kind]).get_content()
