import { text } from 'node:stream/consumers'
import { runtime } from './runtime.js'

if (process.argv[2] === 'describe') console.log(JSON.stringify({ protocol: runtime.protocol, agents: runtime.describeAgents() }))
else process.stdout.write(runtime.execute({ prompt: await text(process.stdin) }).answer)
