// The adapter through which `echoguard check` holds this package to the whole spec. Its argument is a profile's path.

import { readFileSync } from "node:fs";

import { Guard, serveAdapter } from "echoguard";

const profilePath = process.argv[2];
await serveAdapter(new Guard(profilePath && readFileSync(profilePath, "utf8"), { includeObservations: true }));
