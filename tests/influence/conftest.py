from datetime import UTC, datetime, timedelta

import pytest

START = datetime(2024, 1, 1, tzinfo=UTC)


@pytest.fixture(scope="session")
def posts_of():
    """Posts from cascades given as lists of users: one cascade a day, and one join a minute."""

    def posts(cascades):
        return [
            {
                "post_id": f"{day}-{place}",
                "author_id": user,
                "created_at": START + timedelta(days=day, minutes=place),
                "root_id": f"{day}-0" if place else None,
            }
            for day, users in enumerate(cascades)
            for place, user in enumerate(users)
        ]

    return posts
