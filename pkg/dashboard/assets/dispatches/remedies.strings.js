// The store's own remedies, by failure reason. The English is word for word that of pkg/agora.
import { strings } from '../language.js'

export default strings({
  agent_error: ['Fix what the error names, then retry the dispatch.', '先解决错误中指出的问题，再重试派发。'],
  agent_start: ["On the node, install the agent's program, or fix its command or workspace. Then retry.", '在节点上安装智能体的程序，或修正其命令或工作区，然后重试。'],
  login_required: ["Sign in to the agent on its node, as the user that runs the node, or set its API key in the agent's env. Then retry.", '在节点上以运行节点的用户身份登录该智能体，或在其 env 中设置 API 密钥，然后重试。'],
  agent_died: ["Read the end of the agent's stderr in the error, then retry the dispatch.", '查看错误中智能体 stderr 的末尾，再重试派发。'],
  agent_hung: ["Run the agent's command by hand on its node to see what it waits for, then retry.", '在节点上手动运行智能体的命令，查看它在等待什么，然后重试。'],
  call_refused: ['Retry and allow the call, or ask for work that does not need it.', '重试并允许该调用，或改派不需要该调用的工作。'],
  time_limit: ["Send less work at a time, or raise limits.max_seconds or the node's --run-timeout.", '每次少派一些工作，或调高 limits.max_seconds 或节点的 --run-timeout。'],
  token_limit: ['Send less work at a time, or raise limits.max_tokens.', '每次少派一些工作，或调高 limits.max_tokens。'],
  tool_call_limit: ['Send less work at a time, or raise limits.max_tool_calls.', '每次少派一些工作，或调高 limits.max_tool_calls。'],
  output_limit: ['Have the agent write large output to a file.', '让智能体把大量输出写入文件。'],
  node_error: ["Read the node's log, check its disk and its link to the server, then retry the dispatch.", '查看节点日志，检查其磁盘以及与服务器的连接，再重试派发。'],
  queue_deadline: ['Start a node that has the agent, add capacity, or raise queue_seconds.', '启动一个有该智能体的节点、增加容量，或调高 queue_seconds。'],
  attempts_lost: ["Check the node's log and its link to the server, then retry the dispatch.", '检查节点日志以及它与服务器的连接，再重试派发。'],
})
