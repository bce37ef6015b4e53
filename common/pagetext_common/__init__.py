"""What both tiers speak."""
