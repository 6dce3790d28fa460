import { strings } from './language.js'

export default strings({
  signIn: ['Sign in', '登录'],
  username: ['User name', '用户名'],
  password: ['Password', '密码'],
  expired: ['Your session has ended. Sign in to go on where you were.', '会话已结束。登录后将回到刚才的页面。'],
  used: ['This server already has an admin, so the link is no longer needed.', '此服务器已有管理员，该链接已失效。'],
  noCookie: ['The browser did not keep the session’s cookie. Allow cookies for this site.', '浏览器未保存会话 Cookie，请允许此站点使用 Cookie。'],
  retrying: ['This page opens as soon as it is back.', '服务器恢复后将自动打开此页面。'],
  welcome: ['Welcome to Agora', '欢迎使用 Agora'],
  firstAdmin: ['Create the first admin. This link works once.', '创建第一位管理员。此链接只能使用一次。'],
  passwordRule: ['At least 8 characters.', '至少 8 个字符。'],
  again: ['Password again', '再次输入密码'],
  mismatch: ['The two passwords differ.', '两次输入的密码不一致。'],
  create: ['Create admin', '创建管理员'],
  noUsers: ['Add the first user', '添加第一位用户'],
  howToAdd: ['Open the link that the server printed when it started. Or run this on its machine, with a name of your choice:', '请打开服务器启动时打印的链接，或在服务器上运行以下命令（用户名自定）：'],
  ownHome: ['Add the server’s --home or --db if it has its own. In DSH, /a2a status shows the whole command.', '如果服务器使用了自己的 --home 或 --db，请一并加上。在 DSH 中，/a2a status 会显示完整命令。'],
})
