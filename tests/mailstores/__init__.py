"""A real Dovecot, a proxy that adds faults, and a user with a mail program: for the tests and benchmarks."""
