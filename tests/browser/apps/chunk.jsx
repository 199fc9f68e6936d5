export default ({ Part }) => <><Part number={2} /><Part number={3} /></>;
