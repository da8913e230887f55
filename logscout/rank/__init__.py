"""Summary to suspects, likeliest cause first. Each signal gives a score and a reason in words."""
