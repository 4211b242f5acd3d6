"""How the search for duplicate names grows with the number of names, and what it finds."""

import random
import time

from skill.formats.likeness import Named, alike

PLANTED = 500


def measure(count: int) -> float:
    draw = random.Random(0)

    def words(many: int) -> list[str]:
        syllables = [a + b for a in "bdfgklmnprstvz" for b in "aeiou"]
        return ["".join(draw.choices(syllables, k=draw.randint(2, 4))) for _ in range(many)]

    firsts, lasts, schools = words(500), words(count // 4), words(count // 40)
    people = [
        Named(n, f"{draw.choice(firsts)} {draw.choice(lasts)}", draw.choice(schools))
        for n in range(count - PLANTED)
    ]
    planted = {(n, len(people) + n) for n in range(PLANTED)}
    for n, (_, name, school, _) in enumerate(people[:PLANTED]):
        initialled = f"{name[0]}. {name.split()[1]}"
        twins = (name[:-1], school), (initialled, school), (name, f"University of {school}")
        people.append(Named(len(people), *twins[n % 3]))
    start = time.process_time()
    found = {each[:2] for each in alike(people)}
    seconds = time.process_time() - start
    print(
        f"{count:,} names: {seconds:.1f} s of CPU, {len(found & planted)} of {PLANTED} planted "
        f"pairs found, and {len(found - planted)} others"
    )
    return seconds


if __name__ == "__main__":
    small, large = measure(10_000), measure(40_000)
    print(f"Four times the names take {large / small:.1f} times as long.")
