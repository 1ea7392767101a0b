"""Turn papers into verified pairs of page image and markup."""
