"""Tables of counts. They add, and they know their own metrics and nothing above them.

Their underscored members are for the rest of the package, not for users.
"""
