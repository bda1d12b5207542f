"""Why a hashtag is suggested, and doubts about an answer. The keys are stable, for programs and translations."""

REASONS = {
    "in_text": "the draft spells it out",
    "new": "a new hashtag from the draft's own words",
    "similar_name": "its name is like the draft's words",
    "similar_posts": "used on posts with similar words",
    "similar_meaning": "used on posts with a similar meaning",
    "similar_pictures": "used on similar pictures",
    "author_habit": "this author uses it",
    "goes_with": "goes with the draft's other hashtags",
    "rising": "much used lately",
    "popular": "widely used",
}
NOTES = {
    "nothing_fits": "No hashtag fits this draft well.",
    "old_store": "“Now” is {newest:%Y-%m-%d}, the day of the store's newest post. Import newer posts to catch up.",
}
