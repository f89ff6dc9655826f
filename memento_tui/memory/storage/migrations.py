"""The schema migrations. The vector tables can be rebuilt, so `vectors` creates them instead."""

# Append only: a bank's `user_version` is the number of migrations that have been applied to it.
MIGRATIONS = (
    """
    CREATE TABLE cases (
        seq INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL UNIQUE,
        task TEXT NOT NULL,
        plan TEXT NOT NULL,
        reward INTEGER NOT NULL CHECK (reward IN (0, 1)),
        shown TEXT NOT NULL,
        local INTEGER NOT NULL,
        imported INTEGER NOT NULL,
        pinned INTEGER NOT NULL,
        reason TEXT NOT NULL,
        lesson TEXT NOT NULL,
        planner TEXT NOT NULL,
        executor TEXT NOT NULL,
        rated_at TEXT NOT NULL,
        changed_at TEXT NOT NULL,
        origin TEXT NOT NULL,
        digest TEXT NOT NULL
    );
    CREATE INDEX by_digest ON cases (digest);
    CREATE INDEX pinned_cases ON cases (seq) WHERE pinned;
    CREATE INDEX local_cases ON cases (seq) WHERE local;
    CREATE INDEX by_origin ON cases (imported, seq);
    CREATE TABLE showings (
        case_id TEXT NOT NULL,
        seq INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
        PRIMARY KEY (case_id, seq)
    ) WITHOUT ROWID;
    CREATE INDEX showings_by_seq ON showings (seq);
    CREATE TABLE deletions (id TEXT PRIMARY KEY, deleted_at TEXT NOT NULL, digest TEXT NOT NULL);
    CREATE INDEX deletions_by_digest ON deletions (digest);
    CREATE TABLE imports (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        origin TEXT NOT NULL,
        imported_at TEXT NOT NULL,
        mine INTEGER NOT NULL
    );
    CREATE TABLE import_changes (
        import INTEGER NOT NULL REFERENCES imports,
        case_id TEXT NOT NULL,
        before TEXT,
        stamp TEXT NOT NULL
    );
    CREATE INDEX changes_by_import ON import_changes (import);
    CREATE INDEX replaced_cases ON import_changes (case_id) WHERE before IS NOT NULL;
    CREATE TABLE forecasts (
        seq INTEGER PRIMARY KEY REFERENCES cases ON DELETE CASCADE,
        prior REAL NOT NULL,
        corrected REAL NOT NULL,
        q REAL NOT NULL
    );
    CREATE TABLE runs (
        seq INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        thread TEXT NOT NULL,
        started_at TEXT NOT NULL,
        status TEXT NOT NULL,
        task_key TEXT NOT NULL,
        question TEXT NOT NULL,
        record TEXT NOT NULL
    );
    CREATE INDEX runs_by_thread ON runs (thread);
    CREATE INDEX runs_by_task ON runs (task_key);
    CREATE VIRTUAL TABLE run_text USING fts5 (text, tokenize = 'unicode61 remove_diacritics 2');
    INSERT INTO run_text (run_text, rank) VALUES ('secure-delete', 1);
    CREATE TABLE run_cases (
        seq INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
        case_id TEXT NOT NULL,
        PRIMARY KEY (seq, case_id)
    ) WITHOUT ROWID;
    CREATE INDEX runs_by_case ON run_cases (case_id);
    CREATE TABLE spending (
        day TEXT NOT NULL,
        model TEXT NOT NULL,
        calls INTEGER NOT NULL,
        input INTEGER NOT NULL,
        output INTEGER NOT NULL,
        cost REAL,
        PRIMARY KEY (day, model)
    ) WITHOUT ROWID;
    CREATE TABLE state (name TEXT PRIMARY KEY, value NOT NULL);
    """,
    # A run or case is private unless the history shows that no private text could have reached it.
    """
    ALTER TABLE cases ADD COLUMN private INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE deletions ADD COLUMN erased INTEGER;
    CREATE TEMP TABLE private_ids AS WITH RECURSIVE reached (id) AS (
        SELECT id FROM cases
            WHERE id NOT IN (SELECT id FROM runs) AND NOT (imported AND planner = '')
        UNION SELECT id FROM showings JOIN cases USING (seq)
            WHERE case_id NOT IN (SELECT id FROM cases UNION SELECT id FROM runs)
        UNION SELECT id FROM runs WHERE json_array_length(record, '$.files') OR EXISTS (
            SELECT 1 FROM json_each(record, '$.calls') WHERE instr(value ->> 'name', '__')
        )
        UNION SELECT later.id FROM reached JOIN runs USING (id)
            JOIN runs AS later ON later.thread = runs.thread AND later.seq > runs.seq
        UNION SELECT later.id FROM reached JOIN runs USING (id)
            JOIN runs AS later ON later.task_key = runs.task_key AND later.seq > runs.seq
            WHERE later.question != runs.question
        UNION SELECT runs.id FROM reached JOIN run_cases ON case_id = reached.id
            JOIN runs USING (seq)
    ) SELECT id FROM reached;
    UPDATE cases SET private = 1 WHERE id IN private_ids;
    UPDATE runs SET record = json_set(record, '$.private', json('true')) WHERE id IN private_ids;
    DROP TABLE private_ids;
    """,
)
