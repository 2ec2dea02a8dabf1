// The page in which an app runs. It has no policy until its script sets that of the app.
/// <reference path="./assets.d.ts" />
import { sandbox } from '#console-assets'

/** On this machine the page has a name of its own, under which the console is another origin. */
export const SANDBOX_POLICY = "frame-ancestors 'self' http://localhost:* http://127.0.0.1:*"

export const SANDBOX_PAGE = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="color-scheme" content="light dark">
<meta name="robots" content="noindex">
<title>App sandbox</title>
<style>html, body, iframe { display: block; width: 100%; height: 100%; margin: 0; border: 0; background: none }</style>
<body>
<script type="module">${sandbox}</script>
</body>
</html>
`
