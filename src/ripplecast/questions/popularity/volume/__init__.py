"""The volume of a hashtag or keyword over the coming hours or days."""
