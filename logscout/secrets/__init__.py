r"""Finds the secrets in a piece of text.

    env=%7B%22DB_PASSWORD%22%3A%22hunter2%22%7D      as logged
    env={"DB_PASSWORD":"hunter2"}                    escapes.py looks through the escapes
          DB_PASSWORD                                names.py finds a name that sounds secret
                     ":"                             links.py finds what leads to its value
                        hunter2                      values.py finds where the value ends,
                                                     and looks.py whether it could be a secret

commands.py knows the flags that take a password, and patterns/secrets.toml the secrets that have a
shape of their own. find.py joins them all, and paths.py applies them to the names of files.
"""
