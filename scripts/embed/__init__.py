"""What the scripts that build, prove and test the library for each environment share."""
