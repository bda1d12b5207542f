"""What all five questions share: the model protocol, the catalogue, splits, metrics and backtests."""
