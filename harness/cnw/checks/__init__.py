"""What the ReFrame checks stand on: back ends, a base check, and the session's machines."""
