"""What the ReFrame checks stand on: a yod launcher, a base check, and the session's machines."""
