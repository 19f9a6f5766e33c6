// Fails unless the file that is named is valid HAR 1.2.
import { readFileSync } from "node:fs";
import validate from "har-validator";

await validate.har(JSON.parse(readFileSync(process.argv[2], "utf8"))).catch((error) => {
  console.error(error.errors);
  process.exit(1);
});
