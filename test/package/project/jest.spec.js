test('the lab', async () => {
  const found = await require('./lab.cjs')(require('cenotaph'));
  expect(found.keys).toHaveLength(10);
  process.stdout.write(JSON.stringify(found));
}, 120_000);
