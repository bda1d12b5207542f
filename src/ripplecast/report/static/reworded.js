// The library's advice that names commands and options, reworded for those who are looking at a page.
export const REWORDED = {
  "Find its id with `ripplecast search WORDS`.": "Look for it under Search.",
  "`ripplecast export users` lists the profiles.": "Check the name or id.",
  "Judge some results with `ripplecast judge QUERY`, or give --queries and --judgments.": "Mark some results in the app's Search page.",
  "One crawl of counters is enough for drafts: {how}.": "One crawl of counters is enough for drafts.",
  "`varied` is the {n} steps of the {users} users with the most varied interests, by {basis}.": "", // not shown
  "{note}; see --counted-at": "{note}",
  "{note} (see --counted-at)": "{note}",
  "{note} (--encoding names another)": "{note}",
  "{note} (--map ours=theirs {verb} one)": "{note}",
  "--target {counter} says more.": "A forecast of {counter} says more.",
  "Try --target {counter}.": "Try forecasting {counter}.",
  "{share} of past posts got no {counter}: go by `p_any`.": "{share} of past posts got no {counter}: go by the chance of any.",
  "{share} of past posts reached the platform's cap on {counter}: go by `p_capped`.": "{share} of past posts reached the platform's cap on {counter}: go by the chance of the cap.",
};
