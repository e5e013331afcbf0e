-- An inbox of version 1, as users have it stored. Never change this file.
CREATE TABLE troupe_inbox_version (version INTEGER PRIMARY KEY);
CREATE TABLE troupe_inbox_scopes (
  scope INTEGER PRIMARY KEY, group_id TEXT NOT NULL, route TEXT NOT NULL, UNIQUE (group_id, route));
CREATE TABLE troupe_inbox (scope INTEGER, id BLOB, seen INTEGER NOT NULL, PRIMARY KEY (scope, id)) WITHOUT ROWID;
CREATE INDEX troupe_inbox_by_age ON troupe_inbox (scope, seen);
CREATE TABLE troupe_outbox (scope INTEGER, id BLOB, outputs BLOB NOT NULL, PRIMARY KEY (scope, id));

INSERT INTO troupe_inbox_version VALUES (1);
INSERT INTO troupe_inbox_scopes (group_id, route) VALUES ('other', 'route'), ('group', 'route');
INSERT INTO troupe_inbox VALUES (2, CAST('old' AS BLOB), 978307200000), (2, CAST('unsent' AS BLOB), 7258118400000),
                                (1, CAST('new' AS BLOB), 7258118400000);
INSERT INTO troupe_outbox VALUES (2, CAST('unsent' AS BLOB), CAST('outputs' AS BLOB));
