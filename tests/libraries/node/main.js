// A program on the npm elector, with its default timings. It needs `in_cluster: true`.
'use strict';

const {Elector, EVENTS} = require('@codedependant/kubernetes-leader-election');

const elector = new Elector({
  lease_name: 'election',
  identity: process.env.IDENTITY,
  auto_close: false,
});

elector.on(EVENTS.LEADERSHIP_ACQUIRED, () => console.log('work started'));
elector.on(EVENTS.LEADERSHIP_LOST, () => console.log('work stopped'));

process.once('SIGTERM', async () => {
  // The library sends no event when it is stopped.
  if (elector.current_leader) console.log('work stopped');
  await elector.stop();
  process.exit(0);
});

// Stands for the server that keeps an application up. The library's timers do not.
setInterval(() => {}, 3600 * 1000);

elector.start();
