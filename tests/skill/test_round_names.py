from skill.templatetags.skill import round_name


def test_a_file_name_reads_as_a_round_and_a_typed_name_stays():
    read = {"07-round-7": "Round 7", "11-quarters": "Quarters", "3": "Round 3"}
    read |= {name: name for name in ("Semi-final A", "2024-03", "")}
    assert {name: round_name(name) for name in read} == read
