// Loaded with --import into a process that is measured from outside. It answers each message with what it has used.
process.on('message', () => process.send(process.resourceUsage()));
