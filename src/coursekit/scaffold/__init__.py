"""Create new courses and lectures from templates."""
