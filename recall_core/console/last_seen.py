"""Where something was last seen, in words."""

from recall_core.console.robot import LastSeen

STRAIGHT_AHEAD = 0.05  # metres to either side


def in_words(seen: LastSeen) -> dict[str, object]:
    return {"seconds": round(seen.seconds_ago), "place": _place(seen), "box": seen.box}


def _place(seen: LastSeen) -> str:
    if seen.position is None:
        return ""
    x, y, z = seen.position
    if seen.frame:
        return f"at x {x:.1f} m, y {y:.1f} m and a height of {z:.1f} m in “{seen.frame}”"
    ahead = f"{z:.1f} m in front of the camera"
    if abs(x) < STRAIGHT_AHEAD:
        return ahead
    return f"{ahead} and {abs(x):.1f} m to the {'right' if x > 0 else 'left'}"
