"""Deploy a Nebari data science platform with Pulumi."""
