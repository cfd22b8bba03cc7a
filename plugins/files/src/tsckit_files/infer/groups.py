"""Finds the column that says which cases belong together."""

from tsckit_files.infer.evidence import count
from tsckit_files.infer.names import GROUP_KINDS, GROUP_NAME, role_key
from tsckit_files.infer.roles import Roles
from tsckit_files.infer.sample import Content
from tsckit_files.settings import AUTO


def is_group_name(name: str) -> bool:
    """Whether a column of this name is taken as the group if it repeats."""
    return not name[-1:].isdigit() and GROUP_NAME.fullmatch(role_key(name)) is not None


def find_group(roles: Roles) -> None:
    """A group is named like a subject or a run, and repeats. The widest kind wins."""
    keys, case = roles.header.role_keys, roles.of["id"]
    further_ids = roles.left_out.get("ids", [])
    named = [n for n, key in keys.items() if GROUP_NAME.fullmatch(key)]
    if not named:
        return
    open_columns = {*roles.spare(Content.NUMBERS, Content.WORDS), *further_ids}
    if case is not None and not (roles.long and not roles.settings.recordings):
        open_columns.add(case)
    found = [n for n in named if n in open_columns and _repeats(roles, n)]
    found.sort(key=lambda n: [*map(keys[n].startswith, GROUP_KINDS), True].index(True))
    if found and not roles.groups and roles.settings.group == AUTO and len(roles.header.free) > 1:
        roles.groups = [column := found.pop(0)]
        roles.header.take(column)
        if column in further_ids:
            further_ids.remove(column)
        if roles.settings.expected is None:
            roles.notices.append(f"taking {roles.names[column]!r} as the group (see group=)")
    others = [n for n in found if n in roles.header.free]
    roles.leave_out(others, "names a group; see keep=")


def _repeats(roles: Roles, column: int) -> bool:
    sample = roles.sample
    if sample.fractional[column] or (sample.numbers[:, column] < 0).any():
        return False
    if not sample.is_unique(column) or roles.names[column] == roles.trained.get("group"):
        return True
    values = sample.far([column])[column]
    return count(values) < len(values)
