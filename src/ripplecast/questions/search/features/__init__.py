"""What rankers know of each post in a pool. A feature is a named array, with NaN where the store cannot say."""
