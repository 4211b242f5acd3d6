"""Who may use each route. Written apart from the code, so that a slip there shows here.

A page is named by its route, and an API operation by its id. A missing one fails the test.
"""

ROLES = frozenset({"admin", "annotator", "adjudicator", "researcher"})
READERS = frozenset({"admin", "researcher"})
ADMIN = frozenset({"admin"})
ANNOTATOR = frozenset({"annotator"})
ADJUDICATOR = frozenset({"adjudicator"})
SITE_ADMIN = frozenset({"site admin"})
# The outsider is the admin of another project.
ANY_ADMIN = frozenset({"admin", "outsider", "site admin"})
ANY_ACCOUNT = ROLES | {"outsider", "former member", "site admin"}
# Came through a study link. Everywhere else they count as signed out.
PARTICIPANT = frozenset({"participant"})
ANYONE = ANY_ACCOUNT | PARTICIPANT | {"signed out"}


def _by_route(names_by_audience):
    return {name: who for who, names in names_by_audience.items() for name in names.split()}


# "route:POST" gives one method a narrower audience.
PAGES = _by_route(
    {
        ANYONE: """
            sign-in sign-on sign-on-callback first-admin invitation reset-password healthz
            api-schema study study-declined study-resume study-leave
            board board-pairs board-person board-head-to-head
        """,
        ANY_ACCOUNT: """
            projects sign-out password connection disconnect tokens token-revoke api-docs
        """,
        PARTICIPANT: """
            study-read study-question study-later
            study-sync study-status study-context study-guidelines
        """,
        ANY_ADMIN: "projects:POST sample",
        SITE_ADMIN: """
            accounts account account-reset join health health-retry health-cancel
            site-llm site-llm-try site-llm-remove
        """,
        ROLES: "project guidelines guideline guideline-changes",
        ANNOTATOR: """
            queues annotate review work-history work-revise work-sync work-context
            work-status work-proposal work-unmark
        """,
        ANNOTATOR | ADJUDICATOR: "work-guidelines",
        ADJUDICATOR: "adjudicate adjudicate-sync adjudicate-context marks rule-on-mark",
        READERS: """
            job propositions proposition quality quality-table machines
            analyses analyses-groups analyses-propositions analyses-claims analyses-pairs
            analyses-builder group-add group-change estimates estimates-plan finish
            export export-download releases release release-download machine-audit
            skill skill-csv skill-names skill-debater skill-head-to-head skill-debates skill-debate
            skill-teams skill-teams-csv skill-team
            skill-turn skill-evaluation skill-tournaments skill-tournament
            stages skill-overview
        """,
        # A researcher may also stop and restart the jobs that they started; this one is not.
        ADMIN: """
            jobs job-cancel job-retry split settings sample-tour
            project-delete people member-roles member-remove member-reset invitation-revoke
            proposition-merge proposition-split proposition-reword proposition-leave-out
            proposition-put-back proposition-undo
            team share-work pause resume hand-on answers-set-aside answers-put-back
            checks check-share known-explain known-remove
            study-links study-link study-link-change study-link-close study-link-open
            study-link-fill study-link-payments participant participant-renew
            imports upload upload-discard import import-take-back
            machines-hide machines-remove
            types type-rename type-retire type-restore guideline-edit guideline-preview queue-again
            votes votes-preview
            type-preview type-delete estimates-draw estimates-score estimates-take-back
            rounds round open-eval add-example close-round split-take-back short-way
            machine machine-borrow machine-unaided machine-end-stage machine-lower-k machine-runs
            machine-run machine-at-k machine-apply machine-score machine-prune machine-take-back
            llm llm-agree llm-withdraw llm-start llm-examples llm-write llm-remove-examples
            machine-others machine-measure machine-finish
            skill-split skill-unsplit skill-dismiss skill-duplicates
            skill-rename skill-unmerge skill-upload skill-upload-discard skill-tournament-order
            skill-merge skill-add-debate skill-send skill-correct-debate skill-delete-debate
            skill-import skill-upload-piece skill-take-back skill-settings skill-word-list
            skill-board skill-board-off skill-board-renew skill-board-hide
            board-preview board-preview-pairs board-preview-person board-preview-head-to-head
        """,
    }
)

OPERATIONS = _by_route(
    {
        ANY_ACCOUNT: "list_projects list_schemes",
        ANY_ADMIN: "create_project load_sample",
        SITE_ADMIN: "get_site_llm set_site_llm remove_site_llm try_site_llm",
        ROLES: "get_project list_types list_guidelines get_guideline",
        ANNOTATOR: """
            list_queues claim answer skip get_context get_proposal list_own_answers
            take_review_pages confirm_review_page reopen_review_page mark withdraw_mark
        """,
        ADJUDICATOR: "list_disputes take_disputes get_dispute adjudicate list_marks rule",
        READERS: """
            get_league_progress get_sample_plan
            get_stages get_job list_propositions get_proposition list_audits list_finishes
            list_workers get_agreement list_quality_tables list_machines get_machine_comparison
            compare_speakers compare_groups list_propositions_of_cell claims_by_premises
            list_pairs_of_cell list_columns list_column_values get_estimates get_sample
            list_groups add_to_group leave_group_out delete_group
            export list_releases make_release get_release download_release
            list_tournaments get_tournament
            get_debater list_team_ratings
            list_debates get_debate get_league list_ratings get_debater_profile list_forecasts
            forecast_head_to_head get_evaluation
        """,
        ADMIN: """
            split get_settings update_settings list_jobs cancel_job retry_job
            delete_project list_voting preview_voting set_voting
            list_members set_roles remove_member list_invitations invite revoke_invitation
            merge_propositions split_proposition reword_proposition undo_edit
            leave_proposition_out put_proposition_back
            get_team_progress set_paused hand_on share_evenly set_answers_aside put_answers_back
            list_known_answers add_known_answers explain_known_answer remove_known_answer
            list_study_links create_study_link change_study_link list_participants
            download_participants get_participant renew_resume_link get_pool add_to_pool
            add_type change_type delete_type publish_guideline queue_again add_example
            list_rounds open_round list_disagreements open_eval end_stage_one
            close_round take_back_split start_short_way open_enriched_round
            take_back_hand_out get_machine_state choose_finish
            list_runs train get_run get_curve prune_run list_borrowable_runs borrow_run
            draw_sample take_back_draw score_corpus list_drawn_items
            get_learning_curve list_routings apply_k list_heldout lower_k score_with_run
            get_llm get_llm_plan agree_to_llm withdraw_from_llm ask_llm measure_machine
            get_writing_plan write_examples list_written_examples remove_written_example
            remove_written_examples
            list_uploads upload_corpus get_upload set_upload_options discard_upload confirm_upload
            list_planned_rows list_imports get_import take_back_import hide_machine remove_machine
            arrange_tournament
            add_debate correct_debate delete_debate import_debates send_debates_to_annotation
            list_duplicates dismiss_duplicate split_debater undo_split_of_debater
            merge_debaters undo_merge_of_debaters rename_debater change_league
            get_board change_board renew_board_address list_board_people hide_from_board
            upload_debates get_debate_upload list_planned_debates set_debate_upload_options
            discard_debate_upload confirm_debate_upload list_debate_imports take_back_debate_import
        """,
    }
)
