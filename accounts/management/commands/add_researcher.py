from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.db import transaction

from accounts.models.people import Person
from accounts.usernames import UsernameIndex
from jobs import commands


class Command(commands.Command):
    help = "Adds researchers, with no password and no token. They sign in through the university or a `sign_in_link`."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("usernames", nargs="+", metavar="USERNAME")

    def handle(self, *, usernames: list[str], **options: Any) -> None:
        username_index, messages = UsernameIndex(), []
        with transaction.atomic():
            for username in usernames:
                existing_id = username_index.find_user_id(username)
                try:
                    user_id = existing_id or username_index.create_user(username)
                except ValueError as error:
                    raise CommandError(f"{error} No account was added.") from None
                Person.objects.filter(pk=user_id).update(added_by_operator=True)
                messages.append(
                    f"{username} has an account already."
                    if existing_id
                    else f"Added {username}. For a link that sets a password: bookwheel sign_in_link {username}"
                )
        self.write_message("\n".join(messages))
