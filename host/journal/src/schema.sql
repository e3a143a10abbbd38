-- Format 1. Later formats are steps in `MIGRATIONS`, in database.rs.

-- A budget. Orders that share one are the same work under other names.
CREATE TABLE accounts (
    id INTEGER PRIMARY KEY,
    raised_nano_usd INTEGER NOT NULL DEFAULT 0,
    raised_tokens INTEGER NOT NULL DEFAULT 0,
    raised_ms INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE runs (
    id TEXT NOT NULL UNIQUE,
    account INTEGER NOT NULL REFERENCES accounts,
    order_id TEXT NOT NULL,
    order_digest TEXT NOT NULL,
    order_path TEXT,
    -- Until the order is accepted or rejected.
    open INTEGER NOT NULL DEFAULT 1,
    running_ms INTEGER NOT NULL DEFAULT 0,
    -- The chain's end, so that cutting events off it shows.
    length INTEGER NOT NULL DEFAULT 0,
    head TEXT NOT NULL,
    -- A person's wish that the host at work on the run stop, until it is resumed.
    request TEXT
);
CREATE INDEX runs_asked_to_stop ON runs (request) WHERE request IS NOT NULL;
CREATE INDEX runs_by_account ON runs (account);

CREATE TABLE events (
    run TEXT NOT NULL REFERENCES runs (id),
    number INTEGER NOT NULL,
    unix_ms INTEGER NOT NULL,
    body TEXT NOT NULL,
    hash TEXT NOT NULL,
    PRIMARY KEY (run, number)
);

-- One row for each model call: its worst case until it is settled, then its cost.
CREATE TABLE charges (
    id INTEGER PRIMARY KEY,
    run TEXT NOT NULL REFERENCES runs (id),
    nano_usd INTEGER NOT NULL,
    input_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL
);
CREATE INDEX charges_by_run ON charges (run);

-- With a parent, the content is the parent's first `prefix` bytes, `bytes`, and its last `suffix`.
CREATE TABLE artifacts (
    digest TEXT NOT NULL PRIMARY KEY,
    parent TEXT REFERENCES artifacts,
    prefix INTEGER NOT NULL,
    suffix INTEGER NOT NULL,
    bytes BLOB NOT NULL
);

-- What a run came to, so that listing runs need not read their events. It holds while `head` is the run's.
CREATE TABLE summaries (
    run TEXT NOT NULL PRIMARY KEY REFERENCES runs (id),
    head TEXT NOT NULL,
    body TEXT NOT NULL
);

-- Each order has a mailbox for each `reader`.
CREATE TABLE mail (
    id TEXT NOT NULL UNIQUE,
    order_id TEXT NOT NULL,
    reader TEXT NOT NULL,
    body TEXT NOT NULL,
    queued_ms INTEGER NOT NULL,
    delivered_ms INTEGER,
    handled_ms INTEGER,
    -- Until it is handled, or its order is accepted or rejected.
    open INTEGER NOT NULL DEFAULT 1
);
CREATE INDEX open_mail ON mail (order_id, reader) WHERE open;
