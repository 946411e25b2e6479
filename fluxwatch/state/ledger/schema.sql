-- Days are YYYY-MM-DD, and instants are seconds since 1970 in UTC.
-- Two processes may find the ledger empty at once, hence IF NOT EXISTS.

CREATE TABLE IF NOT EXISTS days (
    day TEXT PRIMARY KEY,
    checkpoint TEXT,  -- the checksum that stands for its whole checkpoint; NULL until replayed
    replayable INTEGER NOT NULL,  -- 0 once its inputs and the checkpoint before it may be gone
    offers TEXT NOT NULL,  -- JSON by role: the files it was offered, and a digest of what they gave
    summary TEXT NOT NULL  -- JSON: its observations' fates and fit
);
CREATE INDEX IF NOT EXISTS days_replayable ON days (day) WHERE replayable;
CREATE INDEX IF NOT EXISTS days_complete ON days (day) WHERE checkpoint IS NOT NULL;

CREATE TABLE IF NOT EXISTS inputs (
    day TEXT NOT NULL, role TEXT NOT NULL, origin TEXT NOT NULL, sha256 TEXT NOT NULL,
    fate TEXT NOT NULL,
    archived INTEGER NOT NULL,  -- 1 if it gave the day anything
    first REAL, last REAL
);
CREATE INDEX IF NOT EXISTS inputs_by_day ON inputs (day);

CREATE TABLE IF NOT EXISTS files (  -- what lies in the input folders
    role TEXT NOT NULL, origin TEXT NOT NULL,
    signature TEXT NOT NULL,  -- changes with the file, and with the settings it is read under
    first REAL, last REAL,
    problem TEXT NOT NULL,  -- why it cannot be used; empty if it can
    quarantined INTEGER NOT NULL,  -- 1 if it is not to be opened again until it changes
    PRIMARY KEY (role, origin)
);
CREATE INDEX IF NOT EXISTS files_by_time ON files (role, last) WHERE problem = '';
CREATE INDEX IF NOT EXISTS files_with_problems ON files (role, origin) WHERE problem != '';

CREATE TABLE IF NOT EXISTS products (
    day TEXT NOT NULL, version INTEGER NOT NULL, status TEXT NOT NULL,
    basis TEXT NOT NULL,  -- the checkpoint whose factors it publishes
    outdated INTEGER NOT NULL,  -- 1 if a new version was asked for by hand
    PRIMARY KEY (day, version)
);

CREATE TABLE IF NOT EXISTS headline (  -- one row: the newest product's totals and alerts, as JSON
    id INTEGER PRIMARY KEY CHECK (id = 0), facts TEXT NOT NULL
);

CREATE TABLE IF NOT EXISTS targets (
    name TEXT PRIMARY KEY,
    place TEXT NOT NULL  -- where its files lie
);
CREATE TABLE IF NOT EXISTS outbox (
    target TEXT NOT NULL, day TEXT NOT NULL, version INTEGER NOT NULL,
    state TEXT NOT NULL DEFAULT 'waiting',  -- or 'delivered', or 'lost' before it could be
    PRIMARY KEY (target, day, version)
);
CREATE INDEX IF NOT EXISTS outbox_waiting ON outbox (target, day, version) WHERE state = 'waiting';

CREATE TABLE IF NOT EXISTS tasks (
    name TEXT PRIMARY KEY, succeeded REAL, finished REAL NOT NULL,
    fault TEXT,  -- NULL if it last ended well
    message TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS stages (stage TEXT PRIMARY KEY, seconds REAL NOT NULL);
CREATE TABLE IF NOT EXISTS incidents (
    stage TEXT NOT NULL, fault TEXT NOT NULL, count INTEGER NOT NULL,
    time REAL NOT NULL, message TEXT NOT NULL,  -- of the last one
    PRIMARY KEY (stage, fault)
);
