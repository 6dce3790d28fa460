import { strings } from './language.js'

export default strings({
  usage: ['Usage', '用量'],
  confidence: ['{share} sure', '置信度 {share}'],
  unsupported: ['Cites no evidence', '未引用证据'],
  uncited: ['Evidence that no claim cites', '未被论断引用的证据'],
  more: ['{n} more', '还有 {n} 条'],
  unknown: ['Not reported', '未报告'],
  input: ['Tokens in', '输入 token'],
  output: ['Tokens out', '输出 token'],
  total: ['All tokens', 'token 合计'],
  calls: ['Tool calls', '工具调用'],
  time: ['Agent time', '运行时长'],
  cost: ['Cost', '费用'],
  kind_file: ['File', '文件'],
  kind_url: ['Link', '链接'],
  kind_commit: ['Commit', '提交'],
  kind_measurement: ['Measured', '测量'],
  kind_log: ['Log', '日志'],
  kind_command: ['Command', '命令'],
  kind_other: ['Other', '其他'],
})
