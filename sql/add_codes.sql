-- Append the rows of _new, and move the recent codes over once there are more than {limit}.
INSERT INTO file._store.recent_codes BY NAME
SELECT * REPLACE (
    serial + 1 + coalesce(
        (SELECT max(serial) FROM file._store.recent_codes),
        (SELECT max(serial) FROM file._store.codes),
        0
    ) AS serial
)
FROM _new;

INSERT INTO file._store.codes
FROM file._store.recent_codes WHERE (SELECT count(*) FROM file._store.recent_codes) > {limit};

DELETE FROM file._store.recent_codes WHERE (SELECT count(*) FROM file._store.recent_codes) > {limit};
