"""The steps of an import. `planning` runs the first four, and `imports` adds the last.

1. `staging` copies the records into temporary tables.
2. `identifying` finds which earlier material each file is a version of, and gives each row the id
   of its proposition. It looks rows up in `catalogue`, by `own_ids` or by `pairing` their texts,
   and keeps what it finds in `matches`.
3. `ordering` finds room for the rows that a version inserts or moves.
4. `reconciling` compares the rows of each id with each other and with the project, by `merging`.
   It leaves what is to be stored, and `accounting` tells each row's fate.
5. `applying` stores that in one transaction, a whole table at a time. For a study's
   raw judgments, `setting_up` goes before it and `placing` ends it.

Only the last step takes the write lock, and until it commits nothing has changed. `arriving` lets a
large import write its new rows before that, unseen.
`parting` belongs to taking an import back.
"""
